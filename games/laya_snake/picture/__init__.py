"""A scene as lines of coloured text. The screen and every export are drawn from the same lines."""
