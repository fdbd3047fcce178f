"""What is the same for every format: from a `Document`, which a format's reader gives, to its translation.

These are pure functions on text, with no tensors and no HTTP. translate.py runs the stages, which are the folders here.

masking     hides the spans of a passage that the model must not change
sentences   cuts what is left into sentences that fit the model
checking    finds faults in the model's drafts, and retries
restoring   puts the hidden spans and the tags back

assembly.py joins the results.
"""
