/** Loads code that needs an optional package, and says how to install that if it is missing. */
export async function importPeer<Module>(load: () => Promise<Module>, name: string, purpose: string): Promise<Module> {
  try {
    return await load();
  } catch (error) {
    const { code, message } = error as { code?: unknown; message?: string };
    if (!/MODULE_NOT_FOUND/.test(String(code)) || !message?.includes(name)) throw error;
    throw new Error(`${purpose} needs the package ${name}, beside tsugite. Run: npm install ${name}`);
  }
}
