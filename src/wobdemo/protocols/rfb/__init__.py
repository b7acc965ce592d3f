"""The VNC protocol (RFC 6143). Parsers pull bytes from a `Read`; nothing here does I/O."""
