"""VNC's password check."""

DEFAULT_PASSWORD = "openai"
SIGNIFICANT_BYTES = 8


def response_to(challenge: bytes, password: str) -> bytes:
    """The challenge, encrypted with DES. The key is the password with each byte's bits reversed."""
    from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
    from cryptography.hazmat.primitives.ciphers import Cipher, modes

    secret = password.encode(errors="replace")[:SIGNIFICANT_BYTES].ljust(SIGNIFICANT_BYTES, b"\0")
    key = bytes(int(f"{byte:08b}"[::-1], 2) for byte in secret)
    # One key three times over is plain DES.
    return Cipher(TripleDES(key * 3), modes.ECB()).encryptor().update(challenge)
