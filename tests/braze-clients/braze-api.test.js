// npm's braze-api, given only Errand's address and key. scripts/test-braze runs this.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';

import { Braze } from 'braze-api';

const { ERRAND_URL: url, ERRAND_KEY: key } = process.env;
const braze = new Braze(url, key);
const time = '2024-01-31T09:00:00Z';

async function call(method, path, body) {
  const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
  const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
  assert.ok(response.ok, `${path}: ${response.status}`);
  return response.json();
}

async function exported(id, ...fields_to_export) {
  return (await braze.users.export.ids({ external_ids: [id], fields_to_export })).users[0];
}

test('a person is tracked, exported and deleted', async () => {
  const external_id = 'js-1';
  const tracked = await braze.users.track({
    attributes: [{ external_id, first_name: 'Sample', plan: 'gold' }],
    events: [{ external_id, name: 'seen', time }],
    purchases: [{ external_id, product_id: 'mug', currency: 'USD', price: 9.5, time }],
  });
  assert.deepEqual(tracked, {
    message: 'success',
    attributes_processed: 1,
    events_processed: 1,
    purchases_processed: 1,
  });
  assert.deepEqual(
    await exported(external_id, 'first_name', 'custom_attributes', 'custom_events', 'total_revenue'),
    {
      first_name: 'Sample',
      custom_attributes: { plan: 'gold' },
      custom_events: [{ name: 'seen', first: time, last: time, count: 1 }],
      total_revenue: 9.5,
    },
  );
  assert.equal((await braze.users.delete({ external_ids: [external_id] })).deleted, 1);
  assert.equal(await exported(external_id, 'first_name'), undefined);
});

test('an alias is made, identified and merged', async () => {
  const user_alias = { alias_name: 'js-device', alias_label: 'device' };
  await braze.users.alias.new({ user_aliases: [user_alias] });
  await braze.users.track({ attributes: [{ user_alias, cart: 2 }, { external_id: 'js-3' }] });
  await braze.users.identify({ aliases_to_identify: [{ external_id: 'js-2', user_alias }] });
  await braze.users.merge({
    merge_updates: [
      { identifier_to_merge: { external_id: 'js-2' }, identifier_to_keep: { external_id: 'js-3' } },
    ],
  });
  assert.deepEqual(await exported('js-3', 'user_aliases', 'custom_attributes'), {
    user_aliases: [user_alias],
    custom_attributes: { cart: 2 },
  });
});

test("a group is joined by Braze's id for it", async () => {
  await braze.subscription.status.set({
    subscription_group_id: '11111111-2222-3333-4444-555555555555',
    subscription_state: 'subscribed',
    email: ['js@example.com'],
  });
  assert.equal((await call('POST', '/api/v1/audiences/count', { where: 'groups contains news' })).people, 1);
});

test('a catalog is listed, and its items are read across pages', async () => {
  const fields = [
    { name: 'id', type: 'string' },
    { name: 'price', type: 'number' },
  ];
  const items = Array.from({ length: 120 }, (_, price) => ({ id: `sku-${price}`, price }));
  await call('POST', '/catalogs', { catalogs: [{ name: 'shop', description: 'Wares', fields }] });
  await call('POST', '/catalogs/shop/items', { items });

  const { list, item, items: all } = braze.catalogs.synchronous;
  const [catalog] = (await list()).catalogs;
  assert.deepEqual([catalog.name, catalog.fields, catalog.num_items], ['shop', fields, 120]);
  assert.deepEqual((await item({ catalog_name: 'shop', item_id: 'sku-7' })).items, [items[7]]);
  const read = [];
  for await (const one of all({ catalog_name: 'shop' })) read.push(one);
  assert.deepEqual(read, items);
  await assert.rejects(item({ catalog_name: 'nope', item_id: '1' }), (error) => {
    assert.deepEqual([error.status, error.errors[0].id], [404, 'catalog-not-found']);
    return true;
  });
});

test("a journey is triggered by Braze's id for it, as a Canvas and as a campaign", async () => {
  const id = 'aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee';
  const to = (first_name) => [
    { external_user_id: first_name, attributes: { first_name }, send_to_existing_only: false },
  ];
  const answers = [
    await braze.canvas.trigger.send({
      canvas_id: id,
      canvas_entry_properties: { gift: 'a mug' },
      recipients: to('Ada'),
    }),
    await braze.campaigns.trigger.send({
      campaign_id: id,
      trigger_properties: { gift: 'a cap' },
      recipients: to('Ben'),
    }),
  ];
  for (const { message, dispatch_id, errors } of answers) {
    assert.deepEqual([message, typeof dispatch_id, errors], ['success', 'string', undefined]);
  }
  let sent = '';
  for (let tries = 0; tries < 600 && !(sent.includes('Ada') && sent.includes('Ben')); tries++) {
    await setTimeout(100);
    sent = JSON.stringify(await call('GET', '/api/v1/deliveries'));
  }
  assert.match(sent, /Hello Ada, a mug\./);
  assert.match(sent, /Hello Ben, a cap\./);
});

test('a wrong key is an error that says so', async () => {
  await assert.rejects(new Braze(url, 'wrong').users.track({ events: [] }), {
    status: 401,
    message: /API key/,
  });
});
