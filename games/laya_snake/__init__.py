"""Snake, played by a Laya model. Its public surface is the `laya-snake` command."""
