"""From a table of past sales to a published model, and the tools to judge it."""
