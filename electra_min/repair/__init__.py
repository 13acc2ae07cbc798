"""All of `finetune.py --negate`: its stages, the rows that it adds, and its losses."""
