"""The engine's messages start in lower case, to follow a cell's address."""


def sentence(message: str) -> str:
    return message[:1].upper() + message[1:]
