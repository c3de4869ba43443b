"""Look for what is wrong with a table of sales and its model: the checks behind `report` and `--prune`."""
