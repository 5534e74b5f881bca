"""The prompts of growth, drafting and a character's portrayal, one template for each."""

from dreamkin_memory import PromptTemplates

prompt = PromptTemplates(__name__)
