"""The viewer: its server, and the page that it and `show --html` share."""
