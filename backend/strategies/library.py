from wavecc.common.targets import Target


class Library:
    def __init__(self, target: Target) -> None:
        pass

    def declarations(self) -> list[str]:
        return []

    def text(self) -> str:
        return ""
