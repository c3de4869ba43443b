"""Speed and accuracy beside real peers, measured in one run."""
