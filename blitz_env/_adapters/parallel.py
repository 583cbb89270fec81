"""PettingZoo's Parallel API, by its own conversion of the AEC environment."""

from typing import Any

from pettingzoo.utils.conversions import turn_based_aec_to_parallel_wrapper

from blitz_common import CallOrderError, IllegalActionError

from .._spec.rules import Rules


class ParallelBlitzEnv(turn_based_aec_to_parallel_wrapper):
    """Every info names the `active_agent`. The others have empty masks, and need no action."""

    aec_env: Any
    agents: list[str]

    @property
    def rules(self) -> Rules:
        return self.aec_env.rules

    @property
    def view(self) -> str:
        return self.aec_env.view

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        observations, infos = super().reset(seed, options)
        return observations, self._naming_the_active_agent(infos)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Any]:
        if not hasattr(self, "agents"):
            raise CallOrderError("Call reset() first")
        if self.agents and self.aec_env.agent_selection not in actions:
            raise IllegalActionError(f"{self.aec_env.agent_selection} is to act, and has no action")
        observations, rewards, terminations, truncations, infos = super().step(actions)
        self.agents = list(self.agents)  # the conversion hands out the list that it later edits
        return (
            observations,
            rewards,
            terminations,
            truncations,
            self._naming_the_active_agent(infos),
        )

    def _naming_the_active_agent(self, infos: dict[str, Any]) -> dict[str, Any]:
        active = {"active_agent": self.aec_env.agent_selection}
        return {agent: info | active for agent, info in infos.items()}
