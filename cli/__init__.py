"""The `hammerprice` command: each subcommand parses options, calls one function and prints."""
