"""Files, the Bureau and the generated sample in; one clean history of complaints out."""
