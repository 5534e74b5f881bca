import asyncio
from dataclasses import replace

import httpx2

from dreamkin_bot.config.findings import Grade
from dreamkin_bot.platforms.events import Invocation
from dreamkin_bot.runtime.checks import check_storage
from dreamkin_bot.runtime.monitoring import monitored
from dreamkin_memory import Address, live_workers, served_platforms
from evals.servers import free_port
from tests.support.waiting import until


async def test_every_report_of_health_says_so_while_no_worker_runs(process, configure, home):
    configure(monitoring__port=(port := free_port()), access__operators='["telegram:1"]')
    gateway, worker = process("gateway"), process("worker")

    operator = replace(gateway.origin("Ida"), account=Address("telegram", "1"))

    async def reports():
        command = await gateway.dispatcher.run_command(Invocation(operator, "admin health", {}))
        doctor = [each.text for each in await check_storage(home) if each.grade is Grade.FAULT]
        async with httpx2.AsyncClient(base_url=f"http://127.0.0.1:{port}") as client:
            health, metrics = await client.get("/health"), await client.get("/metrics")
        assert health.status_code == 200
        return [command.text, str(doctor), health.text], metrics.text

    with monitored(gateway.installation, gateway.dispatcher, asyncio.Event()):
        async with gateway.running():
            await until(lambda: gateway.installation.store.briefly(served_platforms))
            await gateway.say("Sam", "anyone home")
            gateway.wait(minutes=2)
            texts, metrics = await reports()
            assert all("No worker is running" in text for text in texts)
            assert "has waited 2 minutes" in texts[0]
            assert 'dreamkin_roles{role="worker"} 0.0' in metrics

            async with worker.running():
                await until(lambda: worker.installation.store.briefly(live_workers))
                texts, metrics = await reports()
            assert not any("No worker" in text for text in texts)
            assert 'dreamkin_roles{role="worker"} 1.0' in metrics
