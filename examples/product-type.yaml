# Fills the blank Type of each product in a Shopify-style export. Variant rows have no title, so
# they are skipped.
#   errand enrich examples/shop-export.csv --agent examples/product-type.yaml --into type=Type
kind: agent
name: product-type
model: auto
instructions: You read a product from an outdoor shop. Say what type of product it is.
inputs:
  Title: required
  Body (HTML): optional
output:
  fields:
    type: {type: string, enum: [jacket, socks, boots, backpack, tent, stove]}
