"""The stages that a route can name. Each is a module with `async def run(job: Job) -> bool`.

It does only what is still to do, and returns whether the task may go on. If not, the route starts over.
"""
