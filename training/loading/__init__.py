"""What `training.sales` needs to turn files into sales."""
