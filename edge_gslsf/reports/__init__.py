"""Self-contained HTML reports: each has a template and a module that draws its charts."""
