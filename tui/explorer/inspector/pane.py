from dagwhen.tui.drawing.sheet import InspectorPane

__all__ = ["InspectorPane"]
