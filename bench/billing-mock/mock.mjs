// A model that bills by what it is sent, in OpenAI's o200k_base tokens. An answer follows from its row's input alone.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';

/** Chat formats add about this many to each message, and to the start of the reply. */
const FRAMING = 4;
const bill = { calls: 0, messages: 0, schemas: 0, answers: 0 };

function answer(schema, input) {
  const hash = [...input].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 1_000_003, 0);
  if (schema.enum) return schema.enum[hash % schema.enum.length];
  if (schema.properties) {
    return Object.fromEntries(
      Object.entries(schema.properties).map(([name, part]) => [name, answer(part, input)]),
    );
  }
  if (schema.type !== 'string') return (hash % 100) / 100;
  const longest = Number(/maxLength: (\d+)/.exec(schema.description ?? '')?.[1] ?? 60);
  return input.replaceAll(/\s+/g, ' ').slice(0, longest).trim();
}

function reply(schema, input) {
  const ofRow = schema.properties.answers?.items.properties.answer;
  if (!ofRow) return answer(schema, input);
  const rows = Object.entries(JSON.parse(input));
  return { answers: rows.map(([row, text]) => ({ row: Number(row), answer: answer(ofRow, text) })) };
}

function complete({ messages, response_format }) {
  const { schema } = response_format.json_schema;
  const content = JSON.stringify(reply(schema, messages.at(-1).content));
  const said = messages.reduce((sum, message) => sum + FRAMING + countTokens(message.content), FRAMING);
  const [shape, written] = [countTokens(JSON.stringify(schema)), countTokens(content)];
  bill.calls += 1;
  bill.messages += said;
  bill.schemas += shape;
  bill.answers += written;
  return {
    choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }],
    usage: { prompt_tokens: said + shape, completion_tokens: written },
  };
}

const server = createServer(async (request, response) => {
  const body = request.method === 'GET' ? bill : complete(await json(request));
  response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
