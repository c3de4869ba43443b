"""What runs in the peers' environments. Nothing here imports Hammerprice."""
