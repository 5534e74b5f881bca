"""The prompts of replies, review, summaries and the diary, one template for each."""

from dreamkin_memory import PromptTemplates

prompt = PromptTemplates(__name__)
