from laya_runtime.errors import InputError, LayaError

__all__ = ["InputError", "LayaError"]
