import { describeServer } from '../src/lab/node-server.ts';
import { startAppServer } from '../src/server/app-server.ts';
import { tinyStandInModel } from '../tests/support/tiny-served.ts';
import { startStandIn } from '../tests/support/vllm-stand-in.ts';
import { APP, originOf } from './support/app.ts';
import { ask, expect, loadButton, modelChip, region, setMaxTokens, test, typeValue } from './support/page.ts';

test('the page runs the model that the companion’s server lends it', async ({ page }) => {
  const vllm = await startStandIn({ ...(await tinyStandInModel()), states: undefined });
  const description = await describeServer({ model: 'tests/fixtures/tiny-llama', server: vllm.url }, {});
  const server = await startAppServer(APP, 0, { vllm: { address: { url: vllm.url }, description } });
  try {
    await page.goto(originOf(server));
    await modelChip(page).click();
    await expect(page.getByRole('radio', { name: /tiny-llama On your server/ })).toBeChecked();
    await loadButton(page).click();
    await expect(modelChip(page)).toContainText('tiny-llama vllm · as served');
    await setMaxTokens(page, 3);
    await typeValue(page, 'Window w', 2);
    await typeValue(page, 'Threshold τ', 0);
    await ask(page, 'Why?');
    await expect(page.getByText('Run on your server')).toBeVisible();
    await expect(region(page, 'Draft')).toContainText('Halted at token 2');
    await expect(page.getByRole('radio', { name: 'Entropy' })).toBeDisabled();
    await page.getByRole('tab', { name: 'Steer' }).click();
    await expect(page.getByText('server has no vllm-lens')).toBeVisible();
  } finally {
    server.close().closeAllConnections();
    vllm.close();
  }
});
