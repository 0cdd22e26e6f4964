"""Bare Textual apps: python yardsticks.py [table]"""

import sys

from textual.app import App

if sys.argv[1:]:
    from textual.widgets import DataTable

    class Bare(App):
        def compose(self):
            yield DataTable()

        def on_mount(self):
            table = self.query_one(DataTable)
            table.add_columns(*(f"ready {column}" for column in range(7)))
            table.add_rows([f"cell {row} {column}" for column in range(7)] for row in range(1000))

else:
    from textual.widgets import Static

    class Bare(App):
        def compose(self):
            yield Static("ready")


Bare().run()
