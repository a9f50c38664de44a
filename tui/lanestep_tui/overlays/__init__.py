"""What opens on top of the panes: help, the palette and the file picker."""
