"""Events and turns as HTML, text and widgets."""
