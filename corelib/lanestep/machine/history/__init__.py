"""Running backwards: a log of all that steered the machine, snapshots, and replay between them."""
