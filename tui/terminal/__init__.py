"""The terminal under the app: what it can show, the link to it, and leaving it as it was found.

`detect` is for every command and imports no Textual. `app.TerminalApp` is the app's base class.
"""
