import { button, section } from './agents';
import { expect, test } from './harness';

test('the reference finds a route, and shows what it takes, needs and answers', async ({
  page,
  errand,
  checkScreen,
}) => {
  await page.goto('/reference');
  await expect(section(page, 'Errors')).toContainText('not_found');
  await checkScreen('reference');

  await page.getByRole('searchbox').fill('invoke');
  const routes = page.getByRole('navigation', { name: 'Routes' }).getByRole('link');
  await expect(routes).toHaveCount(1);
  await routes.click();
  await page.reload();
  await expect(page.getByRole('article')).toContainText('Needs the scope runs:start');
  await expect(page.getByRole('group', { name: 'Example request' })).toContainText(
    `curl -X POST '${errand.url}/api/v1/agents/NAME/invoke' \\ -H "Authorization: Bearer $ERRAND_KEY" \\ -H 'Content-Type: application/json' \\ -d '{ "input": {} }'`,
  );
  await expect(section(page, 'Headers')).toContainText('Idempotency-Key');
  await expect(section(page, 'Body')).toContainText('The id of the person whom the run is about.');
  await button(page, 'Fields of usage').click();
  await expect(section(page, 'Answer 200')).toContainText('cached_tokens');
  await checkScreen('reference-route');
});

test('every route in the document has a page', async ({ page, errand }) => {
  const { paths } = await errand.api('GET', '/openapi.json');
  await page.goto('/reference');
  const contents = page.getByRole('navigation', { name: 'Routes' });
  for (const [path, operations] of Object.entries(paths)) {
    for (const { operationId } of Object.values(operations)) {
      await contents.locator(`[href$="topic=${operationId}"]`).dispatchEvent('click');
      await expect(page.getByRole('article').getByText(path, { exact: true })).toBeVisible();
    }
  }
});
