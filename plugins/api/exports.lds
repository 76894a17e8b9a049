{ global: atomburn_plugin; local: *; };
