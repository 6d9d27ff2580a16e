// The web chat widget: one classic script, beside the console's files.
import { defineConfig } from 'vite';

export default defineConfig({
  publicDir: false,
  build: {
    emptyOutDir: false,
    target: ['chrome111', 'firefox114', 'safari16.4'],
    lib: { entry: 'src/widget/main.ts', formats: ['iife'], name: 'ErrandChat', fileName: () => 'chat.js' },
  },
});
