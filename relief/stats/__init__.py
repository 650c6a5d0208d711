"""Statistics that know nothing of complaints."""
