"""Learners and their settings, set against each other on the splits and features that `train` uses."""
