"""What the playground looks like: Bokeh widgets and figures, placed by `page.html`."""
