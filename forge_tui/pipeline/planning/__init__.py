"""The steps that open and close a milestone or an epic. Each is a module with `async def run(desk: Desk) -> None`."""
