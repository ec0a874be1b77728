"""An attribute that is worked out when it is first asked for."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class cached_attribute(Generic[Value]):
    """Python 3.11's `cached_property` holds one lock for all instances while it works.

    Attributes that use each other could then deadlock the service's threads.
    """

    def __init__(self, work: Callable[[Any], Value]) -> None:
        self._work, self._name = work, work.__name__

    def __get__(self, instance: Any, owner: object = None) -> Value:
        value = instance.__dict__[self._name] = self._work(instance)
        return value
