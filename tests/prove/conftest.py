from tests.support.calc import calc

__all__ = ["calc"]
