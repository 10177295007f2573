"""Turn a recording into a GIF, an SVG or an asciicast, from the same lines as the screen."""
