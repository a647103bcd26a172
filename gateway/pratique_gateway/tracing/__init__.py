"""Who is infected now, inferred from all contacts (docs/how-it-works/contact-inference.md)."""
