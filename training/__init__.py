"""Makes the starter checkpoint. Its model card, laya_runtime/starter/README.md, has the commands."""
