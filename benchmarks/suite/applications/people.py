"""Names for the seeded data."""

_GIVEN = "Amara Bruno Chiara Dmitri Elif Farid Greta Hugo Ines Jonas Keiko Liam Maja Nuno Olga Pavel Rosa"
_FAMILY = "Okafor Lindqvist Moreau Tanaka Novak Haddad Silva Brennan Kowalski Duarte Fischer Rossi Varga"


def person(number: int) -> str:
    """A different name for each number below 221."""
    return f"{_GIVEN.split()[number % 17]} {_FAMILY.split()[number % 13]}"


def address(name: str, domain: str = "example.com") -> str:
    return f"{name.lower().replace(' ', '.')}@{domain}"
