"""How keys move the view, and the thread that makes the moves. There are no widgets here."""
