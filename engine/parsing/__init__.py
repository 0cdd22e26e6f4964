"""Values as people type them. Flags, files and the app all read text through these."""
