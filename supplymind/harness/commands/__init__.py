"""The subcommands of `supplymind`, one a module."""
