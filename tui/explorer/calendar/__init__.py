"""The calendar: pure layout from runs to lines, and the pane that paints them."""
