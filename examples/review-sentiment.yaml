# Labels each review. Runs on the built-in model, with no key.
#   errand enrich examples/reviews.csv --agent examples/review-sentiment.yaml
kind: agent
name: review-sentiment
model: auto
instructions: Read the customer review. Say whether its sentiment is positive or negative.
inputs:
  review: required
output:
  fields:
    sentiment: {type: string, enum: [positive, negative]}
