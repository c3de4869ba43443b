"""From sales to what learners see: completion, features, target statistics and masked copies."""
