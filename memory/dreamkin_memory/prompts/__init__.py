"""The prompts of dreams, lessons and forgetting, one template for each."""

from dreamkin_memory.base.templates import PromptTemplates

prompt = PromptTemplates(__name__)
