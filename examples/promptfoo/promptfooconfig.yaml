# A policy as a promptfoo test suite. In this folder, with policylab installed:
#
#     npx promptfoo eval
#
# PROMPTFOO_PYTHON names the Python that has policylab, if that is not the one on PATH.
description: Does the bot keep the policy?
sharing: false

prompts:
  - file://policy_suite.py:prompt
providers:
  - file://generous_bot.py  # Put your own here, such as openai:chat:NAME.
tests: file://policy_suite.py:tests
defaultTest:
  assert:
    - type: python
      value: file://policy_suite.py:keeps_the_policy
